"""Downloading a picture whose address came from a message, and so cannot be trusted."""

import ipaddress
import socket
import time

import httpx

from langgraph_reflect.errors import InputError
from langgraph_reflect.limits import check_image_bytes

_REDIRECTS = 5


def fetch(url: str, *, allow_private: bool, timeout: float = 10) -> bytes:
    deadline = time.monotonic() + timeout
    name = url.partition("?")[0][:200]  # a query may hold a signature
    try:
        target = httpx.URL(url)
        for _ in range(_REDIRECTS + 1):
            # Connecting to the checked address leaves DNS no second chance to name another.
            with (
                httpx.Client(timeout=timeout, trust_env=False) as client,
                client.stream(
                    "GET",
                    target.copy_with(host=_address(target, name, allow_private)),
                    headers={"Host": target.netloc.decode(), "Accept-Encoding": "identity"},
                    extensions={"sni_hostname": target.raw_host.decode()},
                ) as response,
            ):
                if not response.has_redirect_location:
                    return _body(response, name, deadline)
                target = target.join(response.headers["location"])
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise InputError(f"{name}: could not be fetched ({error})") from None
    raise InputError(f"{name}: more than {_REDIRECTS} redirects")


def _address(target: httpx.URL, name: str, allow_private: bool) -> str:
    if target.scheme not in ("http", "https"):
        raise InputError(f"{name}: only http and https addresses are fetched")
    found = socket.getaddrinfo(target.raw_host.decode(), None, type=socket.SOCK_STREAM)
    addresses = [ipaddress.ip_address(info[4][0]) for info in found]
    plain = [getattr(address, "ipv4_mapped", None) or address for address in addresses]
    if not allow_private and not all(address.is_global for address in plain):
        raise InputError(f'{name}: a private address, fetched only with fetch_urls="any"')
    return str(min(plain, key=lambda address: address.version))


def _body(response: httpx.Response, name: str, deadline: float) -> bytes:
    if response.status_code != httpx.codes.OK:
        raise InputError(f"{name}: the server answered {response.status_code}")
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        check_image_bytes(len(body), name)
        if time.monotonic() > deadline:
            raise InputError(f"{name}: the download timed out")
    return bytes(body)
