"""Generated requests against the OpenAPI document, with real ids among them."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error

from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets_tests.serve.web import listening

pytestmark = pytest.mark.slow


def test_no_request_gets_a_server_error(demo_home):
    uid = demo_home.value("SELECT min(uid) FROM atlas_comparison_runs WHERE nivel = 'resumo'")
    real = {"uid": uid, "tabela": "contratos", "entidade": COMPANIES[0].cnpj, "codigo": TOWNS[0].code}
    with listening(demo_home) as address:
        operations = [one.ok() for one in schemathesis.openapi.from_url(f"{address}/openapi.json").get_all_operations()]
        assert len(operations) > 20

        for operation in operations:
            positive, negative = (operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

            @settings(max_examples=15, suppress_health_check=list(HealthCheck))
            @given(positive | negative if operation.query or operation.body else positive)
            def attempt(case):
                case.call_and_validate(checks=[not_a_server_error])
                if known := real.keys() & (case.path_parameters or {}).keys():
                    case.path_parameters = {**case.path_parameters, **{name: real[name] for name in known}}
                    case.query = {name: value for name, value in (case.query or {}).items() if name != "release"}
                    case.call_and_validate(checks=[not_a_server_error])

            attempt()
