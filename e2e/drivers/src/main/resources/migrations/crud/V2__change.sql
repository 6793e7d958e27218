alter table people add rank int;
update people set rank = 7 where id = 1;
delete from people where id = 2;
