"""Who is calling: an API key, or else an address."""

import base64
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import APIKeyHeader, HTTPBearer

from gose.app.service import Service, TheService
from gose.jobs.intake import Caller

KEY_COOKIE = "gose-key"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")
# These put the two main ways to send a key into the API's documentation.
KEY_SCHEMES = [
    Depends(HTTPBearer(scheme_name="Bearer", auto_error=False)),
    Depends(APIKeyHeader(name="X-API-Key", scheme_name="X-API-Key", auto_error=False)),
]


def refuse_other_sites(request: Request) -> None:
    if request.headers.get("sec-fetch-site") == "cross-site":
        raise HTTPException(403, "A page on another site cannot submit or change jobs here.")


def _caller(request: Request, service: TheService) -> Caller:
    refuse_other_sites(request)
    return find_caller(request, service)


def find_caller(request: Request, service: Service) -> Caller:
    if name := _key_name(request, service):
        return Caller(f"key {name}", owner=f"key {name}", api_key=name)
    required = service.settings.require_keys
    if required or (required is None and service.keys.exist()):
        raise _unauthorized("This service needs an API key. Send it as `Authorization: Bearer KEY`.")
    address = _address(request.client.host if request.client else "")
    # One host has a whole /64 to choose from.
    client = (
        f"address {ip_network((address, 64), strict=False) if isinstance(address, IPv6Address) else address}"
    )
    # Many people can share an address, and a fast answer would tell one what another has submitted.
    return Caller(client, owner=client if _is_this_machine(request, address, service) else None)


TheCaller = Annotated[Caller, Depends(_caller)]


def may_change(job_id: str, request: Request, service: TheService) -> None:
    """A job's id lets anyone read it. If a key submitted it, only that key may cancel or delete it."""
    if submitter := service.store.find(job_id).api_key:
        name = _key_name(request, service)
        if name is None:
            raise _unauthorized("Send the API key that submitted this job.")
        if name != submitter:
            raise HTTPException(403, "Another API key submitted this job.")


def _key_name(request: Request, service: Service) -> str | None:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    offered = [request.headers.get("x-api-key", ""), credentials]
    if scheme.lower() == "basic":  # As https://KEY@host sends it, from a script that can only change its URL.
        try:
            offered += base64.b64decode(credentials).decode().split(":")
        except ValueError:
            raise _unauthorized("The Authorization header cannot be read.") from None
    # Other credentials may be meant for a proxy.
    key = next((text.strip() for text in offered if text.strip().startswith("gose_")), None)
    if key is None:
        # SameSite still lets a sibling subdomain's page send the cookie.
        ours = request.method == "GET" or request.headers.get("sec-fetch-site") in (None, "same-origin")
        cookie = request.cookies.get(KEY_COOKIE) if ours else None
        return service.keys.name_of(cookie) if cookie else None
    if name := service.keys.name_of(key):
        return name
    raise _unauthorized("This API key is unknown, or has been revoked.")


def _unauthorized(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_this_machine(request: Request, address: IPv4Address | IPv6Address | None, service: Service) -> bool:
    """A proxy connects from this machine too. It shows in the headers, the settings, or by HTTP/1.0."""
    host = request.url.hostname or ""
    called = _address(host)
    return (
        bool(address and address.is_loopback)
        and (host == "localhost" or bool(called and called.is_loopback))
        and request.scope["http_version"] != "1.0"
        and not any(header in request.headers for header in _PROXY_HEADERS)
        and not (service.settings.trusted_proxies or service.settings.root_path)
    )
