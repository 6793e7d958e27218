create table steps (id int primary key);
insert into steps values (1);
