create table steps (id int not null);
select public.await_gate(3);
insert into steps values (1);
