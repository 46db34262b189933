"""What every request to the page must pass, and the headers on every answer."""

import hmac
from http import HTTPStatus

from flask import Flask, Response, abort, request

from hissgear.survey.access import is_own_host

COOKIE = "hissgear_token"
COOKIE_LIFE_S = 365 * 86400
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "style-src 'self' 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask, *, host: str, token: str | None) -> None:
    @app.before_request
    def refuse_strangers() -> None:
        if not is_own_host(request.headers.get("Host", ""), bound_to=host):
            abort(HTTPStatus.FORBIDDEN, "Open this page by the address that hissgear prints.")
        if _is_cross_site():
            abort(HTTPStatus.FORBIDDEN, "Another site may not use this page.")
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        offers = request.args.get("token"), request.cookies.get(COOKIE), bearer
        if token and not any(_is_token(offer, token) for offer in offers):
            abort(
                HTTPStatus.UNAUTHORIZED,
                "This page needs its token. Run `hissgear address` on the unit, and open the "
                "address or scan the code that it shows.",
            )

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        if token and _is_token(request.args.get("token"), token):
            response.set_cookie(COOKIE, token, COOKIE_LIFE_S, httponly=True, samesite="Lax")
        return response


def _is_token(offer: str | None, token: str) -> bool:
    return hmac.compare_digest((offer or "").encode(errors="replace"), token.encode())


def _is_cross_site() -> bool:
    """Following a link to the page is the one thing that another site may do."""
    headers = request.headers
    own_origin = f"{request.scheme}://{headers['Host']}".lower()
    if headers.get("Origin", own_origin).lower() != own_origin:
        return True
    is_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    return headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not is_link
