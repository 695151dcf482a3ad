create table if not exists orders (id bigint generated always as identity primary key, details text not null);
