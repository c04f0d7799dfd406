"""The `[knowledge.NAME]`, `[search]` and `[links]` tables."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, HttpUrl

from gates.people import Ids, QualifiedIds


def _host(entry: str) -> str:
    """People paste a whole URL, or write `*.` before a domain."""
    from yarl import URL

    written = entry.strip().replace("*.", "", 1).lstrip(".")
    if written.count(":") > 1 and "[" not in written and "/" not in written:
        written = f"[{written}]"
    try:
        host = URL(written if "://" in written else f"//{written}").raw_host
    except ValueError:
        host = None
    if not host or "*" in host:
        raise ValueError('write the name of a host, as in "wiki.example.com"')
    return host.rstrip(".")


Hosts = Annotated[
    frozenset[Annotated[str, AfterValidator(_host)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=list[str] | str),
]


class Collection(BaseModel, extra="forbid", frozen=True):
    path: Path = Field(description="A folder of documents. Its subfolders are read too.")
    description: str = Field(default="", max_length=300, description="Tells the model what the folder holds.")
    base_url: HttpUrl | None = Field(default=None, description="With a document's path after it, a link to cite.")
    roles: Ids = Field(default=frozenset(), description="Only where everyone who sees the answer has one of these.")
    chats: QualifiedIds = Field(default=frozenset(), description='Or in these chats, such as "slack:C0123".')

    @property
    def is_restricted(self) -> bool:
        return bool(self.roles or self.chats)


class SearchSettings(BaseModel, extra="forbid", frozen=True):
    model: str = Field(
        default="ibm-granite/granite-embedding-107m-multilingual",
        description="The local embedding model that searches documents and memories: a hub name or a folder.",
    )


class LinkSettings(BaseModel, extra="forbid", frozen=True):
    enabled: bool = Field(default=True, description="False takes the tool `read_link` away.")
    domains: Hosts = Field(default=frozenset(), description="If given, only these and their subdomains are opened.")
    private_hosts: Hosts = Field(default=frozenset(), description="Hosts that may have a private or loopback address.")
    proxy_checks_addresses: bool = Field(
        default=False, description="True if your proxy refuses private addresses itself. It is then given hosts' names."
    )
    max_megabytes: int = Field(default=10, gt=0, description="The largest page or document that is fetched.")
    timeout_seconds: float = Field(default=20, gt=0, description="For a whole download, with its redirects.")
