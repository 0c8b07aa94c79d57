"""Where Atlas leans on Dagster's internals to report partitions truthfully. Tests cover each.

A partitioned asset may run with no partition, to bring up to date whichever partitions need it: which
ones an update feed touches is known only once it is parsed. Dagster launches such a run, but then fails
looking up the data version of "this partition" of each input. With no partition, the input's latest
materialisation is the right one, and that is what Dagster uses for an input that has no partitions.
"""

import dagster as dg
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.execution.context.system import StepExecutionContext

_input_is_partitioned = StepExecutionContext.has_asset_partitions_for_input


def _in_partitioned_run(context: StepExecutionContext, input_name: str) -> bool:
    return context.has_partitions and _input_is_partitioned(context, input_name)


def allow() -> None:
    StepExecutionContext.has_asset_partitions_for_input = _in_partitioned_run  # type: ignore[method-assign,assignment]


def silent_output() -> dg.Output[None]:
    """Lets the next steps run, and records nothing. A plain output would give a whole range one data version."""
    return dg.Output(None, metadata={SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True})
