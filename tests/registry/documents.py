"""Small registry files. Nothing listens at their hosts, and no test calls them."""

PRICE = {"input": "2", "cacheRead": "0.2", "cacheWrite": "2.5", "output": "10"}


def model(id="big", **fields):
    return {"id": id, "name": id.title(), **fields}


def document(*models, key="acme", **fields):
    provider = {"baseURL": "https://llm.example/v1", "models": list(models or [model(price=PRICE)])}
    return {"providers": {key: provider | fields}}
