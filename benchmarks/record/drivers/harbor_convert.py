"""Have Harbor's own converter turn a program's logs into ATIF. It runs in Harbor's Python."""

import sys
from importlib import import_module
from pathlib import Path

from harbor.models.agent.context import AgentContext

module, name = sys.argv[1].split(":")
agent = getattr(import_module(f"harbor.agents.installed.{module}"), name)
agent(logs_dir=Path(sys.argv[2]), model_name="scripted/model").populate_context_post_run(AgentContext())
