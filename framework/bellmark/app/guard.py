"""Lets in only the person who started the workbench, and lets nothing in a page run or load from elsewhere."""

import secrets

from flask import Response, g, request

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; frame-ancestors 'self'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Checks each request's host, origin and key, and adds the protective headers to each response."""

    def __init__(self, port: int) -> None:
        self.key = secrets.token_urlsafe(32)
        self._single_use: set[str] = set()
        # The name has the port in it, since a browser shares its cookies among all the ports of a host.
        self._cookie = f"bellmark-key-{port}"
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    def single_use_key(self) -> str:
        """Make a key that works once, to start the browser with. Other users can read a command line."""
        self._single_use.add(key := secrets.token_urlsafe(32))
        return key

    def admit(self) -> Response | None:
        """Give a refusal, or None for a request that may go on."""
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if host not in self._hosts:
            return _refusal("This is not the address that `bellmark serve` printed.")
        is_reading = request.method in ("GET", "HEAD")
        # A browser leaves out the origin when it follows a link, but never when it sends a form.
        is_link = is_reading and not origin
        if not is_link and origin != f"http://{host}":
            return _refusal("This request does not come from a page of the workbench.")
        if self._is_key(request.args.get("key", "")):
            g.has_given_key = True
            return None
        is_from_elsewhere = request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site")
        if is_from_elsewhere or not _equal(request.cookies.get(self._cookie, ""), self.key):
            return _refusal("Open the whole address that `bellmark serve` printed, with its key. It is new each time.")
        return None

    def protect(self, response: Response) -> Response:
        response.headers.update(HEADERS)
        if g.get("has_given_key"):
            response.set_cookie(self._cookie, self.key, httponly=True, samesite="Strict")
        return response

    def _is_key(self, given: str) -> bool:
        try:
            self._single_use.remove(given)
        except KeyError:
            return _equal(given, self.key)
        return True


def _equal(given: str, key: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), key.encode())


def _refusal(text: str) -> Response:
    return Response(f"{text}\n", 403, mimetype="text/plain")
