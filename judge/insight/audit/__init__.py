"""Judges against people, people against each other, and rates corrected for a judge's bias."""

from judge.insight.audit.auditing import audit
from judge.insight.audit.results import Agreement, Audit, CorrectedRate, Disagreement, JudgeAudit, Kappa
from judge.insight.audit.sheets import SheetRow, draw_sheet, sheet_csv, write_sheet
