"""One page that shows a person at the table where each piece goes.

`page.py` fills page.html for the screen, and paper.html for the printer. In the browser, guide.js
runs the page, picture.js its two pictures, and memory.js keeps what the person has done.
"""
