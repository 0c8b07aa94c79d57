"""The phases of a case with the precedents of each: what a person then reviews."""

from datetime import datetime

import msgspec

from atlas_assets.brazil.dates import now
from atlas_assets.cases.extraction.model import Extraction
from atlas_assets.cases.phases.catalogue import PHASES
from atlas_assets.cases.phases.interpreter import RULES, Interpretation
from atlas_assets.cases.precedents.model import PhasePrecedents
from atlas_assets.cases.workflow import vault
from atlas_assets.cases.workflow.options import Options
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.lake.lake import Lake


class Analysis(msgspec.Struct, kw_only=True):
    """`release` is the one whose precedents were searched, and None when there were none to search."""

    interpretation: Interpretation
    precedents: dict[str, PhasePrecedents]
    release: int | None
    analysed_at: datetime
    warnings: list[str]

    @property
    def observed(self) -> list[str]:
        return [finding.id for finding in self.interpretation.phases if finding.evidence]


def analyse(lake: Lake, extraction: Extraction, options: Options) -> Analysis:
    from atlas_assets.cases.precedents import matching
    from atlas_assets.cases.precedents.index import open_index

    interpretation = RULES[options.rules_version](extraction)
    analysis = Analysis(interpretation=interpretation, precedents={}, release=None, analysed_at=now(), warnings=[])
    try:
        index, analysis.release = open_index(lake)
    except NotFound as error:
        if options.strict_infra_required:
            raise UsageError(str(error)) from None
        analysis.warnings.append("Os precedentes não foram pesquisados: a fonte `stj` não foi coletada nem importada.")
        return analysis
    if index.warning:
        if options.strict_infra_required:
            raise UsageError(index.warning)
        analysis.warnings.append(f"A pesquisa não usou embeddings ({index.warning}).")
    for phase, finding in zip(PHASES, interpretation.phases, strict=True):
        if cited := {evidence.document_id for evidence in finding.evidence}:
            documents = [d for d in extraction.documents if d.id in cited and d.kind == "file"]
            limits = options.min_precedent_score, options.max_matches_per_phase
            analysis.precedents[phase.id] = matching.for_phase(index, phase, documents, *limits)
    return analysis


def stored_extraction(lake: Lake, digest: str) -> Extraction:
    return msgspec.json.decode(vault.get(lake, digest), type=Extraction)


def stored_analysis(lake: Lake, digest: str) -> Analysis:
    return msgspec.json.decode(vault.get(lake, digest), type=Analysis)
