import itertools
import json
import shutil

import dagster as dg
import pytest

from atlas_assets.cases.errors import TooLarge, WrongState
from atlas_assets.cases.workflow import artifacts, intake, reviews, states, steps, views
from atlas_assets.cases.workflow.states import State
from atlas_assets.defs import cases as assets
from atlas_assets.defs.instance import open_instance
from atlas_assets.defs.resources import resources_for
from atlas_assets.demo.players.stj import temas
from atlas_assets.errors import AtlasError, BadFile, UsageError
from atlas_assets_tests.cases import exports
from atlas_assets_tests.cases.exports import CASE, CPF, File
from atlas_assets_tests.home import Home

FILED = ("JUNTADA DE PETIÇÃO DE INICIAL", exports.INITIAL)
LAYERS = ("evidence", "domain")


def process(lake):
    for case_id, step in itertools.product(steps.queued_cases(lake), (steps.EXTRACTION, steps.ANALYSIS)):
        steps.run(lake, step, case_id)


def analysed(home, data=None, **options):
    workflow_id = intake.submit(home.lake, data or exports.pdf(FILED), "processo.pdf", **options)
    process(home.lake)
    return views.status(home.lake, workflow_id)


def approve(lake, workflow_id):
    for target in views.status(lake, workflow_id)["pending_reviews"]:
        reviews.review(lake, workflow_id, target, True, "Ana", None)


def test_each_transition_is_an_event_and_no_other_is_allowed(home):
    workflow_id = analysed(home)["workflow_id"]
    with pytest.raises(WrongState, match="review postulacao_inicial before"):
        reviews.review(home.lake, workflow_id, reviews.FINAL, True, "Ana", None)
    with pytest.raises(WrongState, match="cannot become completed"), states.changing(home.lake, workflow_id) as change:
        change.move(State.COMPLETED)
    with pytest.raises(WrongState, match="held"):
        artifacts.signed_url(home.lake, workflow_id, "report", None)

    approve(home.lake, workflow_id)

    assert [event["to_state"] for event in states.history(home.lake, workflow_id, "transition")] == list(State)[:7]
    with pytest.raises(WrongState, match="takes no review"):
        reviews.review(home.lake, workflow_id, reviews.FINAL, False, "Ana", None)


def test_the_same_upload_joins_its_execution_and_other_options_make_a_new_one(home):
    first = analysed(home)

    assert analysed(home)["workflow_id"] == first["workflow_id"]
    assert [e["version"] for e in analysed(home, min_precedent_score=10)["executions"]] == [1, 2]


def test_a_case_outside_the_phases_goes_straight_to_the_final_review(home):
    status = analysed(home, exports.pdf(("RECEBIDA A DENÚNCIA", File("Decisão"))))

    assert (status["state"], status["pending_reviews"]) == (State.AWAITING_FINAL_REVIEW, ["final"])


def test_unusable_files_are_refused_and_one_that_is_no_case_is_kept(home):
    with pytest.raises(BadFile, match="encrypted"):
        intake.submit(home.lake, exports.pdf(FILED, encrypt="senha"), "a.pdf")
    with pytest.raises(TooLarge, match="ATLAS_CASES_MAX_UPLOAD_MB"):
        intake.submit(Home(home.path, {"cases_max_upload_mb": 0.001}).lake, exports.pdf(FILED), "a.pdf")
    with pytest.raises(UsageError, match="rules version"):
        intake.submit(home.lake, exports.pdf(FILED), "a.pdf", rules_version="0")
    assert states.select(home.lake) == []

    status = analysed(home, data := exports.plain_pdf("Receita de bolo de fubá com erva-doce"))

    assert (status["state"], "not a court case" in status["message"]) == (State.NEEDS_USER_ACTION, True)
    assert home.lake.store.get("restricted/cases", status["pdf_sha256"]) == data


def test_with_no_precedents_the_result_says_so_and_a_strict_one_stops(home):
    result = views.result(home.lake, analysed(home)["workflow_id"])
    strict = analysed(home, strict_infra_required=True)

    assert (result["precedents_release"], "não foram pesquisados" in result["warnings"][0]) == (None, True)
    assert (strict["state"], "atlas collect stj" in strict["message"]) == (State.NEEDS_USER_ACTION, True)


@pytest.mark.parametrize("limit", ["job", "workflow"])
def test_a_timeout_fails_the_execution_and_names_its_setting(home, limit):
    status = analysed(Home(home.path, {f"cases_{limit}_timeout": 0}))

    assert (status["state"], status["retries"]) == (State.FAILED, 0)
    assert f"ATLAS_CASES_{limit.upper()}_TIMEOUT" in status["message"]


def test_a_step_is_retried_until_its_retries_run_out(home):
    lake = Home(home.path, {"cases_retries": 1}).lake
    workflow_id = intake.submit(lake, exports.pdf(FILED), "a.pdf")
    shutil.rmtree(lake.store.root / "restricted/cases")

    process(lake)

    status = views.status(lake, workflow_id)
    assert (status["state"], status["retries"], "is missing" in status["message"]) == (State.FAILED, 1, True)


def test_an_execution_whose_process_died_is_taken_up_again(home):
    workflow_id = intake.submit(home.lake, exports.pdf(FILED), "a.pdf")
    with states.changing(home.lake, workflow_id) as change:
        change.move(State.PROCESSING_EXTRACTION)
    with pytest.raises(WrongState, match="still processing"):
        intake.reprocess(home.lake, workflow_id)

    process(home.lake)

    status = views.status(home.lake, workflow_id)
    assert (status["state"], status["retries"]) == (State.AWAITING_PHASE_REVIEWS, 1)


def test_a_precedent_cancelled_after_the_analysis_is_no_longer_valid(home, sources):
    home.collect("stj", only=LAYERS)
    workflow_id = analysed(home)["workflow_id"]
    [before] = views.result(home.lake, workflow_id)["phases"][0]["precedents"]
    sources.world.revised = True
    sources.world.part(temas)[0]["situacao"] = "Cancelado"
    home.collect("stj", only=LAYERS)

    [after] = views.result(home.lake, workflow_id)["phases"][0]["precedents"]

    assert (before["id"], before["valid"], before["page"]) == ("tema-9001", True, 4)
    assert after == before | {"valid": False, "validity_now": "cancelado"}


def test_artifacts_go_to_their_own_storage_and_an_altered_one_is_not_served(home, tmp_path):
    home = Home(home.path, {"cases_storage_url": f"file://{tmp_path}/bucket"})
    approve(home.lake, workflow_id := analysed(home)["workflow_id"])
    link = artifacts.signed_url(home.lake, workflow_id, "report", 60)
    token = link["url"].rpartition("/")[2]

    assert artifacts.download(home.lake, token)[1].startswith(b"%PDF")
    assert not list(home.path.rglob("*.bin"))
    next((tmp_path / "bucket").rglob(f"{link['sha256']}.bin")).write_bytes(b"other")
    with pytest.raises(AtlasError, match="altered"):
        artifacts.download(home.lake, token)


def test_the_sensor_keeps_to_the_concurrency_and_the_check_holds_the_artifacts(home):
    ids = [intake.submit(home.lake, exports.pdf(FILED, *[("CONCLUSOS",)] * n), "a.pdf") for n in range(3)]
    cases = [states.load(home.lake, workflow_id).case_id for workflow_id in ids]
    definitions = dg.Definitions.merge(assets.DEFINITIONS, dg.Definitions(resources=resources_for(home.lake.settings)))

    with open_instance(home.lake.settings) as instance:

        def requested():
            given = {"instance_ref": instance.get_ref(), "definitions": definitions, "resources": {"lake": home.lake}}
            with dg.build_sensor_context(**given) as context:
                tick = definitions.resolve_sensor_def("case_uploads").evaluate_tick(context)
            return [(request.job_name, request.partition_key) for request in tick.run_requests]

        assert requested() == [("case_analysis", case) for case in cases[:2]]
        process(home.lake)
        instance.add_dynamic_partitions("cases", cases)
        run = definitions.resolve_job_def("case_publication").execute_in_process(None, instance, cases[0], False)
        assert [check.passed for check in run.get_asset_check_evaluations()] == [False]
        assert not run.asset_materializations_for_node("case_artifacts")
        assert requested() == []
        approve(home.lake, ids[2])
        assert requested() == [("case_publication", cases[2])]


def test_the_command_line_needs_no_daemon_and_dagster_learns_nothing_of_the_case(home, tmp_path):
    file = home.file(exports.pdf(FILED), "Maria Fictícia.pdf")

    documents = json.loads(home.cli("cases", "extract", file).stdout)
    workflow_id = json.loads(home.cli("cases", "submit", file).stdout)["workflow_id"]
    early = home.cli("cases", "result", workflow_id, "--save", tmp_path / "out")
    home.cli("cases", "review", workflow_id, "--phase", "Postulação Inicial", "--approve", "--notes", f"CPF {CPF}")
    final = home.cli("cases", "review", workflow_id, "--approve", "--reviewer", "Ana")
    saved = home.cli("cases", "result", workflow_id, "--save", tmp_path / "out")

    assert [(d["movement_number"], d["page_start"], d["page_end"]) for d in documents] == [("1.0", 2, 2), ("1.1", 3, 4)]
    assert (early.exit_code, json.loads(final.stdout)["state"], len(saved.stdout.split())) == (1, "completed", 3)
    assert "CPF ***.000.123-**" in home.cli("cases", "status", workflow_id, "--events").stdout
    assert artifacts.unrecorded(home.lake) == []
    assert home.release is None
    logged = b"".join(path.read_bytes() for path in (home.path / "dagster").rglob("*") if path.is_file())
    assert workflow_id.encode() in logged
    assert not any(word.encode() in logged for word in (CASE, CPF, "Maria"))


def test_a_review_of_several_phases_records_all_or_none(home):
    workflow_id = analysed(home)["workflow_id"]

    refused = home.cli("cases", "review", workflow_id, "--approve", "--phase", "1", "--phase", "6")

    assert (refused.exit_code, "cumprimento_execucao was not observed" in refused.stderr) == (2, True)
    assert views.status(home.lake, workflow_id)["pending_reviews"] == ["postulacao_inicial", "final"]
    reviews.review(home.lake, workflow_id, ["postulacao_inicial", "final"], True, "Ana", None)
    assert views.status(home.lake, workflow_id)["state"] == "completed"
