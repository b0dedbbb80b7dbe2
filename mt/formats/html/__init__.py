"""HTML pages and fragments. Markdown uses these modules for the HTML that it contains.

document    reads a page, and updates its language, direction and encoding
markup      follows the open elements, to find which text is prose and which is markup
syntax      splits HTML into tokens, and knows what the standard says about each element
phrases     decides which links and spans belong to one sentence
templates   finds the front matter and the code of templates
"""
