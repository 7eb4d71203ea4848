import csv
import json
import shutil
from pathlib import Path

import pytest

LESSONS = Path(__file__).parents[3] / "workloads/lessons"


@pytest.fixture
def copy_lesson(tmp_path):
    """Makes a teacher's copy of a built-in lesson, with more at the end of its lesson.toml."""

    def copy(name, more=""):
        folder = Path(shutil.copytree(LESSONS / name, tmp_path / "private" / name))
        (folder / "lesson.toml").write_text((folder / "lesson.toml").read_text() + more)
        return folder

    return copy


@pytest.fixture
def grade_sources(warpglass, tmp_path):
    """Gives each one's row of the CSV, with all of its results.json as "said" and what it printed as "output"."""

    def grade(lesson, sources):
        shutil.rmtree(tmp_path / "class", ignore_errors=True)
        (tmp_path / "class").mkdir()
        for name, source in sources.items():
            (tmp_path / "class" / f"{name}.cu").write_text(source)
        warpglass("lesson", "grade", lesson, "class", cwd=tmp_path)
        with open(tmp_path / "grades/grades.csv", encoding="utf-8-sig", newline="") as file:
            rows = {row["submission"]: row for row in csv.DictReader(file)}
        for name, row in rows.items():
            row["said"] = (tmp_path / "grades/submissions" / name / "results.json").read_text()
            row["output"] = json.loads(row["said"])["output"]
        return rows

    return grade
