"""The scenario as a Pydantic AI agent whose spans are saved as OTLP JSON. It runs in that library's Python."""

import subprocess
import sys
from pathlib import Path

from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent, InstrumentationSettings, ModelRetry

spans, provider = InMemorySpanExporter(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))


def bash(command: str) -> str:
    return subprocess.getoutput(command)


def read_file(file_path: str) -> str:
    return Path(file_path).read_text()


def write_file(file_path: str, content: str) -> str:
    Path(file_path).write_text(content)
    return "Written."


def edit_file(file_path: str, old_string: str, new_string: str) -> str:
    if old_string not in read_file(file_path):
        raise ModelRetry("The file does not hold that text.")
    return write_file(file_path, read_file(file_path).replace(old_string, new_string))


async def delegate(prompt: str) -> str:
    return (await Agent("openai-chat:gpt-4.1", name="reviewer", tools=[bash]).run(prompt)).output


first, second, path = sys.argv[1:]
agent = Agent("openai-chat:gpt-4.1", name="coder", tools=[bash, read_file, write_file, edit_file, delegate])
agent.run_sync(second, message_history=agent.run_sync(first).all_messages())
Path(path).write_text(MessageToJson(encode_spans(spans.get_finished_spans()), indent=None))
