name: sayso
description: Lets sayso show this session's approvals and questions, and answer them.
# A bundled backend loads without an entry in the user's config.
kind: backend
