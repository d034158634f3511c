-- text: string functions, on text that is not ASCII and has NULLs
SELECT UPPER(t), TRIM(t), SUBSTRING(t FROM 3 FOR 9), POSITION('ab' IN t), LPAD(channel, 16, '*'), t LIKE '%é%x%'
FROM (SELECT channel, CASE WHEN MOD(price, 7) > 0 THEN 'é' || note END AS t FROM bid);

-- regexes: matching, replacing and URLs
SELECT REGEXP(url, '/[a-m]+/lot'), REGEXP_REPLACE(url, '[0-9]+', 'N'), PARSE_URL(url, 'QUERY', 'campaign') FROM bid;

-- numbers: mathematics and casts
SELECT ROUND(SQRT(price), 2), LN(price + 1), CAST(price AS DECIMAL(30, 4)) / 7, CAST(price AS STRING) FROM bid;

-- times: temporal functions
SELECT FLOOR(ts TO MINUTE), TIMESTAMPADD(MONTH, 1, ts), DAYOFWEEK(ts), CAST(ts AS STRING), TO_TIMESTAMP_LTZ(price, 3),
       UNIX_TIMESTAMP(CAST(ts AS STRING)) FROM bid;

-- json: building and reading JSON
SELECT JSON_VALUE(JSON_OBJECT('channel' VALUE channel, 'price' VALUE price), '$.channel') FROM bid;

-- digests: hash functions
SELECT MD5(url), SHA256(note) FROM bid;

-- collections: arrays, maps and UNNEST
SELECT auction, part, MAP['channel', channel]['channel'] FROM bid CROSS JOIN UNNEST(SPLIT(url, '/')) AS parts(part);

-- uniform_keys: an aggregate whose keys are nearly all different
SELECT note, COUNT(*), MAX(url) FROM bid GROUP BY note;

-- rollup: grouping sets and statistics
SELECT channel, auction, SUM(price), STDDEV_POP(CAST(price AS DOUBLE)) FROM bid GROUP BY ROLLUP(channel, auction);

-- retractions: an aggregate over updates
SELECT bids, COUNT(*), MAX(bidder) FROM (SELECT bidder, COUNT(*) AS bids FROM bid GROUP BY bidder) GROUP BY bids;

-- cumulate: growing windows with distinct counts
SELECT window_start, window_end, channel, COUNT(DISTINCT bidder)
FROM CUMULATE(TABLE bid, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, channel;

-- window_top: window Top-N
SELECT * FROM (SELECT auction, price, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, channel ORDER BY price DESC) AS place
               FROM TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND)) WHERE place <= 3;

-- over_rows: a moving average
SELECT auction, AVG(price) OVER (PARTITION BY auction ORDER BY ts ROWS BETWEEN 10 PRECEDING AND CURRENT ROW) FROM bid;

-- over_range: a moving maximum, with hot keys
SELECT bidder, MAX(price) OVER (PARTITION BY bidder ORDER BY ts RANGE INTERVAL '10' SECOND PRECEDING) FROM bid;

-- outer_join: a left join
SELECT b.price, p.name FROM bid b LEFT JOIN person p ON p.id = b.bidder;

-- semi_join: a subquery
SELECT price FROM bid WHERE auction IN (SELECT id FROM auction WHERE category = 12);

-- interval_join: bids soon after their auction opened
SELECT b.price, a.item FROM bid b JOIN auction a ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '2' SECOND;

-- temporal_join: each bid with its bidder as of then
WITH people AS (SELECT id, city, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) AS n FROM person) WHERE n = 1)
SELECT b.price, p.city FROM bid b JOIN people FOR SYSTEM_TIME AS OF b.ts p ON p.id = b.bidder;

-- retracting_top: Top-N over an aggregate
SELECT * FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY mean DESC) AS place
               FROM (SELECT auction, AVG(price) AS mean FROM bid GROUP BY auction)) WHERE place <= 10;

-- pattern: three rising bids
SELECT * FROM bid MATCH_RECOGNIZE (PARTITION BY auction ORDER BY ts MEASURES A.price AS low, C.price AS high
  AFTER MATCH SKIP PAST LAST ROW PATTERN (A B C) DEFINE B AS B.price > A.price, C AS C.price > B.price);

-- time_order: sorting by event time
SELECT ts, auction, price FROM bid ORDER BY ts;
