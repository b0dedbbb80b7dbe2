"""`mt serve`: a page for browsers, and the routes that translators' tools call. It needs the `serve` extra.

A request passes through these modules:

    running.py                uvicorn listens
    app.py                    finds the route, after access.py has checked the host and the origin
    site.py                   reads the parameters with bodies.py, and checks the key and the schema
    api.py or page_api.py     finds the model in catalogue.py, and gives a task to one of the queues
    queues.py                 runs the task
"""
