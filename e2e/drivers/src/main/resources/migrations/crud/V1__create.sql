create table people (id int primary key, name text not null);
insert into people values (1, 'Zoë'), (2, 'Bob'), (3, 'Ann');
