"""Words that mean the same in any program's log."""

OUTCOMES = frozenset(
    """
    trace debug info information notice warn warning err error errors severe crit critical alert
    emerg fatal panic fine finer finest verbose dbg inf wrn ftl
    ok success successful successfully succeeded pass passed fail failed fails failure exception
    accept accepted reject rejected refused allow allowed deny denied granted blocked dropped
    start started starting stop stopped stopping restart shutdown begin end done finished complete
    completed incomplete aborted killed crashed canceled cancelled skipped timeout expired
    open opened close closed connect connected disconnect disconnected login logout
    enable enabled disable disabled up down on off online offline active inactive
    valid invalid available unavailable reachable unreachable healthy unhealthy normal
    not no never cannot unable without missing lost found bad corrupt broken full
    """.split()
)
"""Levels and results. Entries that differ in one are different kinds of entry."""

LEVEL_LETTERS = frozenset("VDIWEF")

UNSPACED_OUTCOMES = tuple(
    """
    成功 失败 失敗 错误 錯誤 异常 異常 警告 超时 开始 開始 结束 終了
    启动 停止 拒绝 不 未 无 エラー
    """.split()
)

FLAGS = frozenset("true false yes null none nil".split())

IDENTITY_KEYS = frozenset(
    """
    user username ruser logname account owner author email host hostname rhost server client peer
    node domain name id uid thread file filename path dir url uri
    """.split()
)
"""What follows one of these names something."""

MESSAGE_KEYS = frozenset(
    """
    msg message event action operation op method level lvl severity status state result outcome
    error err exception reason cause type kind log content
    """.split()
)
"""What follows one of these says what happened."""

UNITS = frozenset(
    """
    b kb mb gb tb kib mib gib tib byte bytes ns us µs ms s sec secs second seconds millisecond
    milliseconds min mins minute minutes h hour hours day days
    am pm utc gmt cet cest est edt cst cdt mst mdt pst pdt
    """.split()
)
"""After a number, these are a part of it."""

CALENDAR = frozenset(
    """
    January February March April June July August September October November December
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday
    """.split()
)

URL_SCHEMES = frozenset("http https ws wss ftp".split())

PREPOSITIONS = frozenset("as by for from of on to".split())
