"""Reports of snapshot folders, without Ansible."""

from dataclasses import replace

from ansible_collections.dcos2k8s.migration.plugins.module_utils._facts.snapshot import read_snapshot
from ansible_collections.dcos2k8s.migration.plugins.module_utils._planning.api import plan_migration, timeline
from ansible_collections.dcos2k8s.migration.plugins.module_utils._report.render import render_report
from ansible_collections.dcos2k8s.migration.plugins.module_utils._settings.settings import read_settings
from ansible_collections.dcos2k8s.migration.plugins.module_utils._survey import take_survey
from support.shared import CHECKOUT


def report_of(folder, options=None, actual=None, **plan_changes):
    settings = read_settings(options or {})
    survey = take_survey(read_snapshot(folder), settings)
    plan = replace(plan_migration(survey.cluster, settings), **plan_changes)
    levels = timeline(survey.cluster, settings, plan.steps)
    return render_report(CHECKOUT / "roles/plan/templates", survey.cluster, plan, survey.translations, levels, actual)
