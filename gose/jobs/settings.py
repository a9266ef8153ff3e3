"""The service's settings. Each is read from a variable: `max_proteins` from `GOSE_MAX_PROTEINS`."""

from ipaddress import ip_network
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from gose.errors import InputError
from gose.settings import MAX_RESIDUES


def _networks(text: str) -> str:
    return ",".join(str(ip_network(part, strict=False)) for part in text.replace(",", " ").split())


def _sub_path(text: str) -> str:
    return f"/{text.strip('/')}".rstrip("/")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GOSE_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)

    max_proteins: PositiveInt = 200_000
    max_bytes: PositiveInt = 200 * 2**20
    max_residues: int = Field(default=MAX_RESIDUES, ge=1, le=MAX_RESIDUES)
    max_queued_jobs: PositiveInt = 1_000
    max_queued_proteins: PositiveInt = 1_000_000
    max_queued_residues: PositiveInt = 400_000_000
    retention_days: float | None = Field(default=None, gt=0, le=36_500)
    require_keys: bool | None = None  # None for as soon as a key has been created.

    root_path: Annotated[str, Field(pattern=r"^[A-Za-z0-9/._~-]*$"), AfterValidator(_sub_path)] = ""
    trusted_proxies: Annotated[str, AfterValidator(_networks)] = ""

    chunk_seconds: PositiveFloat = 6
    chunk_timeout: PositiveFloat = 120
    lease_seconds: PositiveFloat = 30
    poll_seconds: PositiveFloat = 2

    log_format: Literal["auto", "json", "text"] = "auto"


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"GOSE_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        raise InputError(" ".join(faults)) from None
