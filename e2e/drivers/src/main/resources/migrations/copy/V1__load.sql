create table cities (id int primary key, name text);
COPY cities (id, name) FROM stdin;
1	Zürich
2	\N
\.
