"""Where Firefox's driver differs from Chromium's, so that one test serves both."""

import re

# Firefox reports these as it does an uncaught exception, though the page has handled them.
NOTICES = re.compile(
    r"Firefox can’t establish a connection to the server at "
    r"|The connection to \S+ was interrupted while the page was loading"
    r"|Cross-Origin Request Blocked: "
    r"|Content-Security-Policy: "
)


def watch_for_exceptions(page):
    """Returns a list that grows by each uncaught exception of the page and its frames."""
    exceptions = []

    def record(error):
        text = f"{error.name}: {error.message}" if error.name else error.message
        if not NOTICES.match(text):
            exceptions.append(error.stack or text)

    page.on("pageerror", record)
    return exceptions


def accept_clipboard_permissions(context):
    """Firefox has no such permissions. A preference has opened its clipboard already."""
    grant = context.grant_permissions

    async def grant_permissions(permissions, **options):
        await grant([name for name in permissions if not name.startswith("clipboard-")], **options)

    context.grant_permissions = grant_permissions
