"""The study: one SQLite file that holds runs, reviews, labels and jobs."""

from judge.study.database import Study, StudyError
from judge.study.judges import ChosenJudge, choose_judge, enrol_judge, judge_name, list_judges, rubric_versions
from judge.study.packing import PackedRun, pack
from judge.study.queries import Rating, RunSummary, select_ids, select_runs
from judge.study.reviews import get_review, put_verdicts, verdict_holders
from judge.study.runs import DamagedRun, RunConflict, UnknownRun, get_case, put_run
from judge.study.selection import Selection
from judge.study.systems import SystemListing, list_systems, remove_system, rename_system, require_system, system_names
