{"device": "cpu", "jobs": [{"name": "\ud83d\ude00", "source": "builtin", "kernel": "trap"}]}
