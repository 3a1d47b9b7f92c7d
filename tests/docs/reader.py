"""Follows a page as a reader would: in a folder of its own, with wick installed."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from conftest import ROOT

HERE = Path(__file__).resolve().parent
LINKED_FOLDERS = ("bench", "demo", "examples", "include", "scripts", "tests")
COMPILERS = {"c": "cc", "cpp": "c++"}
CMAKE_PROJECT = "cmake_minimum_required(VERSION 3.21)\nproject(app C)\nadd_executable(app main.c)\n"


def with_main(fragment):
    """The statements of a C block without main(), inside around_fragment.c.in."""
    status = "" if re.search(r"^wick_status st\b", fragment, re.M) else "wick_status st = WICK_OK;"
    around = (HERE / "around_fragment.c.in").read_text()
    return around.replace("    wick_status st = WICK_OK; /* the block */", status + fragment)


class Reader:
    def __init__(self, folder, build, prefix):
        self.folder, self.python = folder, None
        shutil.copytree(HERE / "samples", folder, dirs_exist_ok=True)
        shutil.copy(ROOT / "demo" / "clip.wav", folder / "speech.wav")
        if "WICK_SILERO" in os.environ:
            shutil.copy(os.environ["WICK_SILERO"], folder)
        for name in LINKED_FOLDERS:
            (folder / name).symlink_to(ROOT / name)
        # Links to the parts of the build, so that a block which writes in build/ leaves it alone.
        (folder / "build").mkdir()
        for part in [*build.glob("libwick.*"), build / "wick", build / "tests", build / "examples"]:
            (folder / "build" / part.name).symlink_to(part)
        self.environment = {
            **os.environ,
            "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
            "CMAKE_PREFIX_PATH": str(prefix),
            "PKG_CONFIG_PATH": str(next(prefix.rglob("wick.pc")).parent),
            "LD_LIBRARY_PATH": str(next(prefix.rglob("libwick.so")).parent),
        }

    def close(self):
        if self.python:
            self.python.communicate()

    def save(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def run(self, block):
        """Returns the exit status, and all that the block printed."""
        if block.language == "python":
            return self._run_python(block.text)
        if block.language == "cmake":
            return self._run_cmake(block.text)
        if block.language in COMPILERS:
            return self._run_program(block.language, block.text)
        return self._run_shell(block.text)

    def _run_shell(self, commands):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", commands],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=1200,
        )
        return done.returncode, done.stdout

    def _run_program(self, language, source):
        self.save(f".block.{language}", source if "int main(" in source else with_main(source))
        return self._run_shell(
            f"{COMPILERS[language]} -Wall -Werror -Wno-unused .block.{language} -o .block"
            " $(pkg-config --cflags --libs wick) -lm || exit 2\n./.block"
        )

    def _run_cmake(self, source):
        shutil.rmtree(self.folder / ".project", ignore_errors=True)
        self.save(".project/CMakeLists.txt", CMAKE_PROJECT + source)
        self.save(".project/main.c", with_main(""))
        return self._run_shell(
            "cmake -S .project -B .project/build\ncmake --build .project/build\n.project/build/app"
        )

    def _run_python(self, source):
        self.python = self.python or subprocess.Popen(
            ["python", HERE / "python_session.py"],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        print(json.dumps(source), file=self.python.stdin, flush=True)
        answer = self.python.stdout.readline()
        return json.loads(answer) if answer else (2, "Python ended")
