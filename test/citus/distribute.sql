-- Run on the coordinator.  A node's host is the directory of its socket.
SELECT citus_set_coordinator_host(:'HOST', :PORT);
SELECT citus_add_node(:'worker1', :PORT), citus_add_node(:'worker2', :PORT);

\ir schema.sql

SELECT create_distributed_table('sales', 'shop_id', shard_count => :shards);
ANALYZE sales;
