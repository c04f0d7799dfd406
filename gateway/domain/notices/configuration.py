"""What admins are told about edits of the configuration and its rules."""

from gateway.domain.notices.catalogue import sentence

EDIT_REFUSED = sentence("configuration.edit_refused", "The edit was not applied, and the last good rules stay. {error}")
RULES_DO_NOT_FIT = sentence(
    "configuration.rules_do_not_fit",
    "Version {version} of the rules does not fit the configuration on {host}, where the last good rules stay. {error}",
)
RULES_SHARED = sentence(
    "configuration.rules_shared", "An edit of {file} on {host} is version {version} of every daemon's rules: {change}."
)
RULES_SET_ASIDE = sentence(
    "configuration.rules_set_aside",
    "The rules in {file} on {host} were not written on top of version {current}, so that stays in force. "
    "They are version {version} in the history; to use them, run: gatehouse rules restore {version}",
)
TABLE_DOES_NOT_FIT = sentence(
    "configuration.table_does_not_fit",
    "Version {version} of [{table}] does not fit the configuration on {host}, where the last good one stays. {error}",
)
TABLE_SHARED = sentence(
    "configuration.table_shared",
    "An edit of {file} on {host} is version {version} of every daemon's [{table}]: {change}.",
)
TABLE_SET_ASIDE = sentence(
    "configuration.table_set_aside",
    "[{table}] in {file} on {host} was not written on top of version {current}, so that stays in force. "
    "It is version {version} in the console's history, where it can be restored.",
)
