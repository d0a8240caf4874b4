"""The answer that opens a profile or a comparison, and the lists behind it."""

from judge.insight.answer.opening import Answer, answer
