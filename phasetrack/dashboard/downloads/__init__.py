"""The Export menu, and the routes that deliver its files. `assets/downloads.js` is the browser's half."""
