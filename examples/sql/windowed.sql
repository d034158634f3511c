-- Sales for each shop in ten-second windows of event time. The rows are generated, so the script needs no files.
CREATE TABLE sales (
  id INT,
  shop AS CASE MOD(id, 3) WHEN 0 THEN 'north' WHEN 1 THEN 'south' ELSE 'quay' END,
  amount AS CAST(MOD(id * 37, 100) AS DECIMAL(4, 0)) * 0.25,
  sold_at AS TIMESTAMPADD(SECOND, id, TIMESTAMP '2025-03-01 10:00:00.000'),
  WATERMARK FOR sold_at AS sold_at - INTERVAL '2' SECOND
) WITH ('connector' = 'datagen', 'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '29');

SELECT window_start, shop, COUNT(*) AS sales, SUM(amount) AS takings
FROM TUMBLE(TABLE sales, DESCRIPTOR(sold_at), INTERVAL '10' SECOND)
GROUP BY window_start, window_end, shop;
