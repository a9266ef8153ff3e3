import shutil
import subprocess

import yaml

from support import ROOT, require


def test_compose_accepts_the_file_and_exposes_only_the_api(tmp_path):
    require(shutil.which("docker-compose"), "docker-compose")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def config(settings):
        (tmp_path / ".env").write_text(settings)
        command = ["docker-compose", "--profile", "gpu", "config"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    refused = config("")
    assert refused.returncode and "Set POSTGRES_PASSWORD" in refused.stderr
    services = yaml.safe_load(config("POSTGRES_PASSWORD=p@ss/word\nGOSE_RETENTION_DAYS=30\n").stdout)[
        "services"
    ]
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"migrate"}
    assert {name for name, service in services.items() if "ports" in service} == {"api"}
    assert "127.0.0.1" in str(services["api"]["ports"])
    assert services["worker-gpu"]["environment"]["PGPASSWORD"] == "p@ss/word"
    assert services["api"]["environment"]["GOSE_RETENTION_DAYS"] == "30"
