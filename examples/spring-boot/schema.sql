create table orders (id bigint generated always as identity primary key, details text not null);
