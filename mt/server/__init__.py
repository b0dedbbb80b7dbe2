"""`mt serve`: a page for browsers, and the routes that translators' tools call. It needs the `serve` extra.

A request passes through these modules:

    running.py, connections.py           uvicorn listens, and closes idle connections
    app.py                               finds the route, after access.py has checked the host and the origin
    site.py                              reads the parameters with bodies.py, and checks the key and the schema
    api.py, opus_cat.py or page_api.py   finds the model in catalogue.py, and gives one of tasks.py to a queue
    queues.py                            runs the task, unless its client has gone

`page/state.js` explains the page.
"""
