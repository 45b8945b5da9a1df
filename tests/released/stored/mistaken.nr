0.3::rain. wet :- rian. query(wet).
