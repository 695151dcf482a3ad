create table plans as select n as id, 'plan ' || n as name from generate_series(0, 99) as n;
