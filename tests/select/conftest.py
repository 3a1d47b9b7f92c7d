"""Plans selective builds without compiling them. .ci/checks/selective compiles and runs some."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Plan:
    text: str
    remarks: str

    def words(self, variable):
        return set(re.search(rf"set\({variable}\b([^)]*)\)", self.text)[1].split())

    @property
    def refused(self):
        """For each operator that is kept, the dtypes that it refuses, as bits."""
        rows = re.findall(r"\|(\w+) # (\S+)", self.text)
        return {name: int(bits, 16) for bits, name in rows}

    @property
    def operators(self):
        return set(self.refused)

    def keeps(self, function):
        return f"WK_KEEPS_{function}=0" not in self.text


@pytest.fixture(scope="session")
def configure(tmp_path_factory):
    """Configures the library in one folder, which it starts in, and gives the finished process."""
    folder = tmp_path_factory.mktemp("selective")

    def run(*options):
        words = ["cmake", "-S", ROOT, "-B", "build", "-DWICK_CLI=OFF", *options]
        return subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=300)

    run.folder = folder
    (folder / "least.yaml").write_text("build_features: [bytecode]\noperators: [aten::relu]\n")
    run.first = run("-DWICK_SELECT=least.yaml", "-DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON")
    assert run.first.returncode == 0, run.first.stderr
    run.first_cache = (folder / "build" / "CMakeCache.txt").read_text()
    return run


@pytest.fixture
def plan(configure, tmp_path):
    """Runs the planner on selection files with these contents."""
    made = configure.folder / "build" / "src" / "selection"

    def run(*contents, status=0):
        names = [f"ops{number or ''}.yaml" for number in range(len(contents))]
        for name, content in zip(names, contents):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        inputs = [made / "sources.i", "/empty-headers/", ROOT / "src/mobile/signatures.txt"]
        done = subprocess.run(
            [made / "wick-select", *inputs, *names],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        return Plan(done.stdout, done.stderr)

    return run
