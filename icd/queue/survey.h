/* Each kernel first takes the axis that suits where its data lies. In a loop, those may disagree,
 * and send data to and fro in every turn. So while launches keep moving data, some in a row are
 * surveyed along every axis, and their kernels' axes are then chosen together. */
#pragma once

#include "icd/queue/dispatcher.h"

/* Once the scheduler has decided on the launch, and before it is planned. A lack of memory only
 * leaves the axes as they are. */
void yk_survey_launch(struct yk_dispatcher *dispatcher, const struct yk_task *task,
                      const struct yk_request *request);

void yk_survey_free(struct yk_survey *survey); /* takes NULL */
