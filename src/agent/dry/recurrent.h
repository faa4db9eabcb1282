/*
 * Where the weights of cuDNN's recurrent networks lie. Frameworks ask for that, and check the answers against
 * their own shapes. Each function is the behaviour of one of cuDNN's, and reads its arguments by their
 * places.
 */
#pragma once

#include "agent/dry/request.h"

enum problem recurrent_describe(struct request *request);   /* cudnnSetRNNDescriptor_v8 */
enum problem recurrent_measure(struct request *request);    /* cudnnGetRNNWeightSpaceSize */
enum problem recurrent_locate(struct request *request);     /* cudnnGetRNNWeightParams */
enum problem recurrent_tell_shape(struct request *request); /* cudnnGetTensorNdDescriptor */
