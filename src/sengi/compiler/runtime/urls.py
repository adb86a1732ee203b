"""`urlparse`, whose rules change between versions of Python. So CPython is asked, once for each URL that repeats."""

from typing import Any, ClassVar
from urllib.parse import ParseResult

from sengi.compiler.primitives import Record, replaces
from sengi.compiler.runtime.asking import ask

IS_NATIVE = True


class _Url(Record):
    stands_for: ClassVar[type] = ParseResult
    text: str
    asked_path: str

    @property
    def path(self) -> Any:
        return self.asked_path

    @property
    def scheme(self) -> Any:
        return _part(self.text, "scheme")

    @property
    def netloc(self) -> Any:
        return _part(self.text, "netloc")

    @property
    def query(self) -> Any:
        return _part(self.text, "query")

    @property
    def hostname(self) -> Any:
        return ask(("str", "NoneType"), "of_url", self.text, "hostname")


@replaces("urllib.parse.urlparse")
def urlparse(url: str) -> _Url:
    return _Url(url, _part(url, "path"))  # an invalid URL raises here, and no later


def _part(url: str, name: str) -> Any:
    return ask(("str",), "of_url", url, name)
