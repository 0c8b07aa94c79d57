"""Lets a partitioned asset run with no partition, to bring up to date whichever partitions need it.

Which partitions an update feed or an imported file touches is known only once it is parsed. Dagster
launches such a run, but then fails looking up the data version of "this partition" of each input.
With no partition, the input's latest materialisation is the right one, and that is what Dagster uses
for an input that has no partitions. This is the one place where Atlas changes Dagster's behaviour.
"""

from dagster._core.execution.context.system import StepExecutionContext

_input_is_partitioned = StepExecutionContext.has_asset_partitions_for_input


def _in_partitioned_run(context: StepExecutionContext, input_name: str) -> bool:
    return context.has_partitions and _input_is_partitioned(context, input_name)


def allow() -> None:
    StepExecutionContext.has_asset_partitions_for_input = _in_partitioned_run  # type: ignore[method-assign,assignment]
