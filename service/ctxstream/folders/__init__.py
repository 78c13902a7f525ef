"""Keeping a session in step with files and folders. docs/folders.md has the rules.

Each document's `origin` says which file it came from, so the server is the one record of what was
pushed. A `Pusher` (pusher.py) works on a `Target` (target.py), which `Client` is:

    pusher, tally = Pusher(client, "default", reading=Reading(encoding="cp1252")), Tally()
    async with aclosing(pusher.push([Root("docs"), Root("a.log")])) as outcomes:
        async for outcome in outcomes:
            tally.add(outcome)  # outcome.kind is sent, unchanged, skipped, failed, removed or note
    print(tally.files_text, tally.skipped_text)

A file's failure is an `Outcome` (outcomes.py). What would fail every file is raised.

- With `Pusher(..., earlier=())`, the target is never asked for its documents.
- `Pusher(..., working_folder=)` says where relative paths start.
- `Pusher(..., unpack=)` opens .gz and .zst files. Without it, the target gets them packed.
- `Root(path, keep=)` (walk.py) filters the walk. For a list of files, give a `Root` for each. A
  root is taken even if it is hidden, ignored or a link, so check where it leads. Below a root, no
  link is followed and no pipe is waited on.
- `origin_of(receipt)` (origins.py) gives a document's `Origin`, with the `path` of its file. Any
  writer can make one up, so check that path too. `pusher.state_of(origin)` says by one `lstat`
  whether the file is the `same`, is `gone`, or has perhaps `changed`. `pusher.refresh(receipts)`
  then sends those that really differ, with the names and reading options that they had. Keep that
  `Pusher`: it remembers the files that were only touched or were refused, as being the `same`.
- `Watch` (watching.py) says what to push next, as files change.
"""
