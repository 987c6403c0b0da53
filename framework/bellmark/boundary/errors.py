"""The errors of the boundary. They do not derive from `Exception`, so `pytest.raises(Exception)` cannot catch them."""


class Garbled(BaseException):
    """A message breaks the protocol, so the link is of no more use."""


class Uncrossable(BaseException):
    """A test asks for something that the boundary cannot do faithfully. The message says what."""
