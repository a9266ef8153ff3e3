import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from benchmarks.stack import free_port, postgres_programs
from gose.errors import InputError
from gose.formats.writers import FORMATS, Options
from gose.jobs import tables
from gose.jobs.errors import DatabaseError
from gose.jobs.settings import read_settings
from gose.migrations import upgrade
from rig import Rig, fasta
from support import ROOT


def test_the_migrations_make_the_schema_that_the_code_uses(rig):
    assert rig.database.revision() == tables.REVISION
    with rig.database.read() as db:
        assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []


def test_foreign_keys_are_back_on_after_a_migration(rig):
    with pytest.raises(sa.exc.IntegrityError), rig.database.write() as db:
        db.execute(tables.results.insert().values(job=1, position=0, reported=b"", scores=b""))


def test_several_processes_can_migrate_at_once(url, stack):
    databases = [Rig(url).database for _ in range(3)]
    for database in databases:
        stack.callback(database.close)
    with pytest.raises(DatabaseError, match="gose migrate"):
        databases[0].check()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(upgrade, databases))
    assert databases[0].revision() == tables.REVISION


def test_a_migration_that_fails_changes_nothing(url, stack):
    stack.callback((database := Rig(url).database).close)
    with database.write() as db:
        db.execute(sa.text("CREATE TABLE workers (name text)"))
    with pytest.raises(DatabaseError, match=r"unchanged.*workers"):
        upgrade(database)
    assert sa.inspect(database.engine).get_table_names() == ["workers"]


def test_a_database_from_a_newer_release_is_refused(rig):
    with rig.database.write() as db:
        db.execute(sa.text("UPDATE alembic_version SET version_num = '0999'"))
    for call in (rig.database.check, lambda: upgrade(rig.database)):
        with pytest.raises(DatabaseError, match="newer release"):
            call()


def test_jobs_stored_at_revision_1_stay_whole(url, stack):
    """The file is what that revision stored. It must never be made again."""
    stored = json.loads((ROOT / "tests" / "data" / "jobs-0001.json").read_text())
    rig = Rig(url)
    stack.callback(rig.database.close)
    upgrade(rig.database, "0001")
    with rig.database.write() as db:
        for name, rows in stored["tables"].items():
            table = sa.Table(name, sa.MetaData(), autoload_with=db)
            binary = {column.name for column in table.c if column.type.python_type is bytes}
            for row in rows:
                db.execute(
                    table.insert().values({k: bytes.fromhex(v) if k in binary else v for k, v in row.items()})
                )
    upgrade(rig.database)
    done, begun = (rig.store.find(row["id"]) for row in stored["tables"]["jobs"])
    text = FORMATS["jsonl"].write(rig.results.predictions(done), Options(rig.results.model(done), 0.001))
    assert [json.loads(line) for line in text] == stored["jsonl"]
    assert rig.keys.name_of(stored["key"]) == "lab"
    rig.drain()
    assert rig.store.status(begun.id).proteins.done == 3


def test_a_backup_taken_in_mid_job_restores_and_finishes(rig, new_rig, request, tmp_path):
    job = rig.submit(text := fasta(20))
    rig.finish(rig.claim(200))
    rig.claim(200)
    if rig.database.file:
        rig.database.back_up(tmp_path / "copy.db")
        with pytest.raises(FileExistsError):
            rig.database.back_up(rig.database.file)
        url = f"sqlite:///{tmp_path}/copy.db"
    else:
        url, programs = request.getfixturevalue("postgres").new_database(), postgres_programs()
        dump = subprocess.check_output([programs / "pg_dump", "--format=custom", rig.url])
        subprocess.run(
            [programs / "pg_restore", "--single-transaction", "--dbname", url], input=dump, check=True
        )
    restored = new_rig(url)
    restored.let_leases_run_out()
    restored.queue.recover()
    later = restored.submit(text)
    restored.drain()
    restored.assert_whole(job, text), restored.assert_whole(later, text)


def test_an_unreachable_database_is_named_without_its_password():
    with pytest.raises(DatabaseError, match=r"postgresql.*127\.0\.0\.1") as caught:
        Rig(f"postgres://gose:s3cr%25t@127.0.0.1:{free_port()}/gose?password=s3cr").database.check()
    assert "s3cr" not in str(caught.value)


@pytest.mark.parametrize("url", ["mysql://host/db", "sqlite://", "sqlite:///:memory:", "jobs.db"])
def test_other_database_urls_are_refused(url):
    with pytest.raises(InputError, match="GOSE_DATABASE_URL"):
        Rig(url)


@pytest.mark.parametrize(
    ("name", "value"), [("MAX_PROTEINS", "many"), ("RETENTION_DAYS", "0"), ("TRUSTED_PROXIES", "*")]
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"GOSE_{name}", value)
    with pytest.raises(InputError, match=f"GOSE_{name}"):
        read_settings()
