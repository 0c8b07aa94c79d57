from datetime import timedelta

import dagster as dg
import pytest

from atlas_assets.brazil.dates import today
from atlas_assets.defs.project import definitions
from atlas_assets.demo.server import json_answer
from atlas_assets.demo.world import TOWNS
from atlas_assets.metadata.rules import METADATA_RULES
from atlas_assets.publish.stages import all_stages
from atlas_assets.settings import Settings
from atlas_assets.sources import all_sources
from atlas_assets_tests.defs.site import Site, failure
from atlas_assets_tests.home import ROOT

TOWN = TOWNS[0].code


@pytest.fixture(scope="module")
def defs(tmp_path_factory):
    return definitions(Settings(tmp_path_factory.mktemp("unwatched")))


def test_every_asset_says_what_it_is_and_how_fresh_it_should_be(defs):
    dg.Definitions.validate_loadable(defs)
    specs = [spec for spec in defs.resolve_all_asset_specs() if spec.group_name != "cases"]
    assert len(specs) > 2 * len(all_sources()) + len(all_stages())
    assert [s.key for s in specs if not (s.description and s.kinds and s.freshness_policy)] == []
    assert "default" not in {spec.group_name for spec in specs}


def test_each_metadata_rule_is_a_blocking_check_of_every_table(defs):
    graph = defs.resolve_asset_graph()
    for stage in all_stages():
        for rule in METADATA_RULES:
            assert graph.get_check_spec(dg.AssetCheckKey(dg.AssetKey(stage), rule)).blocking


def test_a_column_leads_back_to_the_payload_that_it_was_read_from(defs):
    metadata = defs.resolve_asset_graph().get(dg.AssetKey("domain_contratos")).metadata
    lineage = metadata["dagster/column_lineage"].deps_by_column
    assert lineage["valor_global"] == [dg.TableColumnDep(dg.AssetKey("evidence_pncp"), "payload_canonico")]
    assert lineage["urn"] == [dg.TableColumnDep(dg.AssetKey("evidence_pncp"), "urn")]


def test_every_partition_maps_to_its_neighbours_whatever_their_calendars(defs):
    graph = defs.resolve_asset_graph()
    nodes = [graph.get(dg.AssetKey(name)) for name in all_stages()]
    for node in (node for node in nodes if node.partitions_def):
        for parent in node.parent_keys:
            for key in (node.partitions_def.get_first_partition_key(), node.partitions_def.get_last_partition_key()):
                found = (
                    graph.get_parent_partition_keys_for_child(key, parent, node.key)
                    if graph.get(parent).partitions_def
                    else None
                )
                assert not (found and found.required_but_nonexistent_partition_keys), (node.key, parent, key)
    children = graph.get_child_partition_keys_of_parent
    assert list(children("2025-03", dg.AssetKey("domain_contratos"), dg.AssetKey("comparisons"))) == ["2025"]
    assert list(children("2024|RS", dg.AssetKey("snapshot_siconfi"), dg.AssetKey("evidence_siconfi"))) == ["2024"]


def test_the_packaged_instance_file_turns_telemetry_off_and_limits_runs(home):
    instance = Site(home).instance
    assert (home.path / "dagster" / "dagster.yaml").read_text() == (ROOT / "dagster.yaml").read_text()
    assert not instance.telemetry_enabled
    assert instance.run_monitoring_settings["max_runtime_seconds"]
    assert (instance.run_retries_max_retries, instance.run_retries_retry_on_asset_or_op_failure) == (3, False)


def test_without_the_watch_setting_nothing_starts_a_crawl(home, sources):
    site = Site(home)
    collecting = [
        s for s in (*site.defs.sensors, *site.defs.schedules) if s.name.startswith(("poll", "daily", "sweep"))
    ]
    assert len(collecting) == 2 * len(all_sources())
    assert {instigator.default_status.value for instigator in collecting} == {"STOPPED"}
    assert site.tick("poll_pncp") == []
    assert "set ATLAS_WATCH" in failure(site.run("snapshot_pncp", key="2025-03"))
    assert "set ATLAS_WATCH" in failure(site.run("snapshot_siconfi"))
    assert sources.calls == []


def test_a_ranged_run_reports_each_partition_once_with_its_own_version_and_checks(home):
    site = Site(home, watch=f"pncp {TOWN} 2025-01-01")
    result = site.run("snapshot_pncp", "evidence_pncp", "domain_contratos", key="2025-02", to="2025-05")
    assert result.success
    months = ["2025-02", "2025-03", "2025-04", "2025-05"]
    events = result.asset_materializations_for_node("domain_contratos")
    assert [event.partition for event in events] == months == site.filled("snapshot_pncp")
    assert len({event.tags["dagster/data_version"] for event in events}) == 4
    assert site.run("release").success
    sql = "SELECT count(*) FROM atlas_contratos WHERE strftime(data_publicacao, '%Y-%m') = ?"
    assert [event.metadata["dagster/row_count"].value for event in events] == [home.value(sql, [m]) for m in months]
    assert all(site.check("evidence_pncp", name, m).passed for name in ("partition_admitted", "fresh") for m in months)

    assert site.run("evidence_pncp", key="2024-07").success
    assert site.check("evidence_pncp", "fresh", "2024-07").description == "not collected"


def test_a_backfill_fills_only_the_partitions_that_it_read_whole(home, sources):
    site = Site(home, watch="pncp brasil", http_attempts=1)
    sources.intercept = lambda call: json_answer({}, 500) if call.params["dataInicial"] == "20250301" else None
    assert not site.run("snapshot_pncp", key="2025-02", to="2025-04").success
    assert site.filled("snapshot_pncp") == ["2025-02", "2025-04"]


def test_a_state_with_no_watched_place_does_not_look_collected(home, sources):
    site = Site(home, watch=f"siconfi {TOWN}")
    first, last = (dg.MultiPartitionKey({"ano": "2025", "uf": uf}) for uf in ("RS", "SC"))
    assert "2025|SC: no place that is watched" in failure(site.run("snapshot_siconfi", key=first, to=last))
    assert site.filled("snapshot_siconfi") == ["2025|RS"]
    assert {call.params["id_ente"] for call in sources.calls if "id_ente" in call.params} == {TOWN}


def test_a_past_day_of_a_register_cannot_be_collected(home):
    site = Site(home)
    result = site.run("snapshot_ceis", key=str(today() - timedelta(1)), to=str(today()))
    assert "keeps no archive" in failure(result)
    assert site.filled("snapshot_ceis") == [str(today())]


def test_the_command_line_resumes_a_backfill_where_it_stopped(home, sources):
    home.values["http_attempts"] = 1
    arguments = ["backfill", "pncp", "--place", "brasil", "--from", "2024-01-01", "--to", "2024-03-31"]
    sources.intercept = lambda call: json_answer({}, 500) if call.params["dataInicial"] == "20240201" else None
    first = home.cli(*arguments)
    assert (first.exit_code, first.stdout.split()[4:10]) == (
        1,
        ["2024-01", "collected", "2024-02", "failed", "2024-03", "collected"],
    )
    sources.intercept, sources.calls[:] = lambda call: None, []
    second = home.cli(*arguments)
    assert (second.exit_code, second.stdout.count("already there")) == (0, 2)
    assert [call.params["dataInicial"] for call in sources.calls] == ["20240201"]
    assert home.cli("backfill", "pncp").exit_code == home.cli("backfill", "ceis").exit_code == 2
