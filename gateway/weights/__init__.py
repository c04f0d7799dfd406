"""Downloads local models, converts them for CTranslate2, and keeps them in a cache."""
