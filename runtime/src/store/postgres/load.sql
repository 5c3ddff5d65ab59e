-- Each row has the place of its query. Those of scans count down from -1.
SELECT place, r.value, r.version FROM unnest($1::text[]) WITH ORDINALITY AS wanted (key, place),
    LATERAL (SELECT * FROM mandat.records r WHERE tenant = session_user AND r.key = wanted.key LIMIT 1) r
UNION ALL
SELECT -place, e.entry, 0 FROM unnest($2::text[], $3::text[], $4::bigint[]) WITH ORDINALITY AS scan (after, before, most, place),
    LATERAL (SELECT entry FROM mandat.entries WHERE tenant = session_user AND entry > after AND entry < before
             ORDER BY entry LIMIT most) e
