"""A judge that checks a property. It is shipped to students, so it must not give the method away."""

import bellmark


class Root(bellmark.Judge):
    """The answer lies in the interval, and `f` changes sign within `distance` of it."""

    distance: float = 1e-6

    def assess(self, case, outcome):
        f, low, high = case.args["f"].make(), case.args["low"], case.args["high"]
        x = float(bellmark.as_array(outcome.value, ()))
        if not low <= x <= high:
            raise bellmark.Wrong(f"{x} is not in the interval.")
        if not f(x - self.distance) * f(x + self.distance) <= 0:
            raise bellmark.Wrong(f"No root is within {self.distance} of {x}, where f is {f(x):.3g}.")
