% An invented family of four generations.

parent(ada, cleo). parent(ada, dan). parent(ada, edna). parent(bert, cleo). parent(bert, dan).
parent(bert, edna). parent(fay, hal). parent(fay, ivy). parent(gus, hal). parent(gus, ivy).
parent(cleo, jon). parent(cleo, kim). parent(cleo, lou). parent(hal, jon). parent(hal, kim).
parent(hal, lou). parent(mia, ned). parent(mia, opal). parent(dan, ned). parent(dan, opal).
parent(ivy, quin). parent(ivy, rosa). parent(pete, quin). parent(pete, rosa). parent(edna, tess).
parent(sam, tess). parent(kim, vera). parent(kim, walt). parent(ugo, vera). parent(ugo, walt).
parent(xena, yuri). parent(ned, yuri). parent(rosa, abe). parent(rosa, bea). parent(zack, abe).
parent(zack, bea). parent(cora, dora). parent(jon, dora).

male(dan). male(bert). male(hal). male(gus). male(jon). male(lou). male(ned). male(quin).
male(pete). male(sam). male(walt). male(ugo). male(yuri). male(abe). male(zack).

female(ada). female(cleo). female(edna). female(fay). female(ivy). female(kim). female(mia).
female(opal). female(rosa). female(tess). female(vera). female(xena). female(bea).
female(cora). female(dora).

grandparent(ada, jon). grandparent(ada, kim). grandparent(ada, lou). grandparent(ada, ned).
grandparent(ada, opal). grandparent(ada, tess). grandparent(bert, jon). grandparent(bert, kim).
grandparent(bert, lou). grandparent(bert, ned). grandparent(bert, opal).
grandparent(bert, tess). grandparent(cleo, dora). grandparent(cleo, vera).
grandparent(cleo, walt). grandparent(dan, yuri). grandparent(fay, jon). grandparent(fay, kim).
grandparent(fay, lou). grandparent(fay, quin). grandparent(fay, rosa). grandparent(gus, jon).
grandparent(gus, kim). grandparent(gus, lou). grandparent(gus, quin). grandparent(gus, rosa).
grandparent(hal, dora). grandparent(hal, vera). grandparent(hal, walt). grandparent(ivy, abe).
grandparent(ivy, bea). grandparent(mia, yuri). grandparent(pete, abe). grandparent(pete, bea).

uncle(dan, jon). uncle(dan, kim). uncle(dan, lou). uncle(dan, tess). uncle(hal, quin).
uncle(hal, rosa). uncle(jon, vera). uncle(jon, walt). uncle(lou, dora). uncle(lou, vera).
uncle(lou, walt). uncle(quin, abe). uncle(quin, bea).

ancestor(ada, cleo). ancestor(ada, dan). ancestor(ada, dora). ancestor(ada, edna).
ancestor(ada, jon). ancestor(ada, kim). ancestor(ada, lou). ancestor(ada, ned).
ancestor(ada, opal). ancestor(ada, tess). ancestor(ada, vera). ancestor(ada, walt).
ancestor(ada, yuri). ancestor(bert, cleo). ancestor(bert, dan). ancestor(bert, dora).
ancestor(bert, edna). ancestor(bert, jon). ancestor(bert, kim). ancestor(bert, lou).
ancestor(bert, ned). ancestor(bert, opal). ancestor(bert, tess). ancestor(bert, vera).
ancestor(bert, walt). ancestor(bert, yuri). ancestor(cleo, dora). ancestor(cleo, jon).
ancestor(cleo, kim). ancestor(cleo, lou). ancestor(cleo, vera). ancestor(cleo, walt).
ancestor(cora, dora). ancestor(dan, ned). ancestor(dan, opal). ancestor(dan, yuri).
ancestor(edna, tess). ancestor(fay, abe). ancestor(fay, bea). ancestor(fay, dora).
ancestor(fay, hal). ancestor(fay, ivy). ancestor(fay, jon). ancestor(fay, kim).
ancestor(fay, lou). ancestor(fay, quin). ancestor(fay, rosa). ancestor(fay, vera).
ancestor(fay, walt). ancestor(gus, abe). ancestor(gus, bea). ancestor(gus, dora).
ancestor(gus, hal). ancestor(gus, ivy). ancestor(gus, jon). ancestor(gus, kim).
ancestor(gus, lou). ancestor(gus, quin). ancestor(gus, rosa). ancestor(gus, vera).
ancestor(gus, walt). ancestor(hal, dora). ancestor(hal, jon). ancestor(hal, kim).
ancestor(hal, lou). ancestor(hal, vera). ancestor(hal, walt). ancestor(ivy, abe).
ancestor(ivy, bea). ancestor(ivy, quin). ancestor(ivy, rosa). ancestor(jon, dora).
ancestor(kim, vera). ancestor(kim, walt). ancestor(mia, ned). ancestor(mia, opal).
ancestor(mia, yuri). ancestor(ned, yuri). ancestor(pete, abe). ancestor(pete, bea).
ancestor(pete, quin). ancestor(pete, rosa). ancestor(rosa, abe). ancestor(rosa, bea).
ancestor(sam, tess). ancestor(ugo, vera). ancestor(ugo, walt). ancestor(xena, yuri).
ancestor(zack, abe). ancestor(zack, bea).
